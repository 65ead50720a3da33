"""An audit report for people and for CI."""

from orderguard.audit.render.console import terminal
from orderguard.audit.render.page import environment, html
from orderguard.audit.render.xunit import junit

__all__ = ["environment", "html", "junit", "terminal"]
