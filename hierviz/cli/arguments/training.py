from argparse import ArgumentParser


def for_train(command: ArgumentParser) -> None:
    pass
