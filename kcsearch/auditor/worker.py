"""The process in which the target runs, so that its crash or hang does not end the audit."""

import os
import pickle
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection

from kcsearch.fixtures.contract.calls import call_target, one_line
from kcsearch.fixtures.contract.targets import TargetError, load_target


def serve(descriptor: int) -> None:
    """Load the target, send its description or why there is none, and then answer calls until killed."""
    connection = Connection(descriptor)
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    search_path, pickled, nature = connection.recv()
    sys.path[:] = search_path
    try:
        target, names = load_target(pickle.loads(pickled), nature)
    except BaseException as error:  # a module may even call sys.exit
        connection.send(str(error) if isinstance(error, TargetError) else one_line(error))
        return
    connection.send(target)
    while True:
        code, arguments, numbers = connection.recv()
        connection.send(call_target(code, arguments, names | numbers))


def _end_with_parent(parent: int) -> None:
    """A hung target must not outlive an audit that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(0, signal.SIGKILL)  # the runner gave this process a group of its own
