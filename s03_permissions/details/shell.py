"""The warm-up's shell parser. Learners' saved answers import it from here."""

from common.services.permissions.shell import parse as parse
