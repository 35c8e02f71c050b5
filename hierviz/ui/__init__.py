"""Streamlit parts that the pages share."""

__all__: list[str] = []
