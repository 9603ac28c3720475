import pytest

from support.browser import WITH_WEBGL, WITHOUT_WEBGL, chromium


@pytest.fixture(scope="session")
def browser():
    """Has no WebGL, which only the 3-D view may need."""
    with chromium(WITHOUT_WEBGL) as session:
        yield session


@pytest.fixture
def webgl_browser():
    with chromium(WITH_WEBGL) as session:
        yield session
