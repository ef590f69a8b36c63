"""Write docs/page.png.

Usage: gfxctl page -o gpus.html --no-config && python -m tools.make_screenshot gpus.html
"""

import sys
from pathlib import Path

from tools.browser import resize, started, visit

PICTURE = Path(__file__).resolve().parent.parent / "docs/page.png"

if __name__ == "__main__":
    with started("chromium") as browser:
        resize(browser, 1200, 800)
        visit(browser, Path(sys.argv[1]), "gpu=Radeon+RX+7900+XTX")
        browser.save_screenshot(PICTURE)
