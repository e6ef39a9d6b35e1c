"""Options for the whole suite."""


def pytest_addoption(parser):
    parser.addoption(
        "--seeds",
        type=int,
        metavar="N",
        help="run the long form of the fault suite, with the seeds 1 to N",
    )
