import { startAllocation } from "./allocation.js";
import { startCurves } from "./curves.js";
import { startHeatMap } from "./heat-map.js";
import { startTables } from "./tables.js";
import { startSignIn } from "./token.js";

const curves = startCurves();
const heatMap = startHeatMap({ onPick: curves.follow });
const panels = [heatMap, curves, startAllocation(), startTables()];
startSignIn(() => panels.forEach((panel) => panel.refresh()));
