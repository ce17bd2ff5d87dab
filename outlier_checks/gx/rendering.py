"""How the expectations read in Data Docs."""


class Rendering:
    """Mixed into every expectation, ahead of GX's own renderers."""
