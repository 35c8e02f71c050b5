from hierviz.core.memo import Memo

__all__ = ["Memo"]
