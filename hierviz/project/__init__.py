"""Projects: a folder with a hierviz.toml, its splits and its runs."""

__all__: list[str] = []
