"""Compiling, threads, and the formulas and statistics that need no table.

The names here load on first use. So a reward family may call them, and a client that imports the
family still loads neither numba nor SciPy.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scipy.special import ndtri as ndtri

    from . import posteriors as posteriors
    from .best import best_and_loss as best_and_loss
    from .confidence import VarianceFunction as VarianceFunction
    from .gamma import gamma_quantile as gamma_quantile
    from .gamma import log_ratio_within as log_ratio_within
    from .k_inf import k_inf_upper as k_inf_upper
    from .kl import kl_upper as kl_upper
    from .kl import one_kl_upper as one_kl_upper
    from .quantile import beta_quantile as beta_quantile
    from .quantile import one_beta_quantile as one_beta_quantile
    from .sampling import beta_draws as beta_draws
    from .sampling import scalar_sampler as scalar_sampler
else:
    _MODULE_OF = {
        "VarianceFunction": f"{__name__}.confidence",
        "best_and_loss": f"{__name__}.best",
        "beta_draws": f"{__name__}.sampling",
        "beta_quantile": f"{__name__}.quantile",
        "gamma_quantile": f"{__name__}.gamma",
        "k_inf_upper": f"{__name__}.k_inf",
        "kl_upper": f"{__name__}.kl",
        "log_ratio_within": f"{__name__}.gamma",
        "ndtri": "scipy.special",
        "one_beta_quantile": f"{__name__}.quantile",
        "one_kl_upper": f"{__name__}.kl",
        "posteriors": __name__,
        "scalar_sampler": f"{__name__}.sampling",
    }

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = resolve_name(f"{_MODULE_OF[name]}.{name}")
        return globals()[name]
