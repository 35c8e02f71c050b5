from argparse import ArgumentParser


def for_threshold(command: ArgumentParser) -> None:
    pass


def for_predict(command: ArgumentParser) -> None:
    pass
