"""Working the explorer as a user would, and reading what it shows."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import settle


def enter(page, fields):
    for name, text in fields.items():
        page.fill(f"#{name}", text)
    settle(page)


def number(text):
    return float(text.replace(",", "").removesuffix("%")) / (100 if text.endswith("%") else 1)


def as_shown(expected):
    """The page shows four significant digits."""
    return pytest.approx(expected, rel=5.1e-4)


def tooltip(page, section):
    texts = page.locator(f"#{section} .tooltip > *").all_text_contents()
    return dict(zip(texts[::2], map(number, texts[1::2]), strict=True))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, selector):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    pytest.fail(f"Tab never reaches {selector}")


def error_beside(page, field):
    """The message that follows the input, and that a screen reader gives with it."""
    described_by = page.get_attribute(f"#{field}[aria-invalid=true]", "aria-describedby")
    return page.inner_text(f"#{field} + #{described_by}")


def rows(page, section):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"#{section} tbody tr").evaluate_all(script)


def shown_weights(page):
    return {row[0]: number(row[-1]) for row in rows(page, "arms")}


def run_copied(page, block, directory, **variables):
    page.click(f"#{block}-command button")
    expect(page.locator(f"#{block}-command [role=status]")).to_have_text("Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    options = {"cwd": directory, "env": os.environ | variables, "timeout": 60}
    return subprocess.check_output(["bash", "-c", command], **options)
