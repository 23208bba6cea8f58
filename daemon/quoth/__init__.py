"""Quoth, a streaming dictation daemon."""

import os

# Libraries read these when they are imported, so they are set before anything else runs.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# numpy's matrices are small here, and its idle threads would spin against the engine's.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
