"""The end-to-end tests' fixtures serve here too."""

from e2e.conftest import (  # noqa: F401
    broker,
    certificates,
    client,
    make_broker,
    make_client,
    make_receiver,
    make_weir,
)
