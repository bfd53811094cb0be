"""The two ways in which a runtime's frames are read: in the kernel, and by an ordinary user."""

import os
from collections import namedtuple

from harness import AHEAD_IN_NEW_SESSION, TALLY, run

Recording = namedtuple("Recording", "session output")


class Way(namedtuple("Way", "prefix options")):
    def ahead(self):
        """Of the other tests' work."""
        return self._replace(prefix=[*AHEAD_IN_NEW_SESSION, *self.prefix])

    def record(self, directory, *command, options=()):
        """The session in DIRECTORY, and what the command printed."""
        session = directory / "session"
        tally = *self.prefix, TALLY, "record", "-d", session, *self.options, *options
        return Recording(session, run(*tally, "--", *command).stdout)


WITH_BPF = Way([], ["--unwinder=bpf"])
# Without capabilities, root is an ordinary user who can still enter the build tree.
UNPRIVILEGED = Way(
    [] if os.geteuid() else ["setpriv", "--bounding-set=-all", "--inh-caps=-all"], []
)
