import sys

from tools.refresh.main import main

sys.exit(main())
