import pytest

pytest.register_assert_rewrite("tests.desktop.user")


@pytest.fixture
def user(session, say):
    """At the module's `session`, which is left as it was found."""
    from tests.desktop.user import User

    user = User(session, say)
    yield user
    user.leave()
    assert session.client.poll() is None, session.client_log.read_text()
