"""A short, seeded run of the harm test."""
import os
import subprocess
import sys
from pathlib import Path

stress = Path(__file__).parent / "stress" / "stress.py"
sys.exit(subprocess.call([sys.executable, stress, os.environ["CPUWHY"], "--seed", "1",
                          "--build-dir", Path(os.environ["G_TEST_BUILDDIR"], "stress")]))
