"""Where Quoth keeps its files."""

from pathlib import Path

import platformdirs


def config_file() -> Path:
    return platformdirs.user_config_path("quoth") / "config.toml"


def token_file() -> Path:
    """Kept apart from the config, which people share and commit."""
    return platformdirs.user_state_path("quoth") / "token"


def cache_dir() -> Path:
    return platformdirs.user_cache_path("quoth")


def data_dir() -> Path:
    return platformdirs.user_data_path("quoth")


def address_file() -> Path:
    return platformdirs.user_runtime_path("quoth") / "address"
