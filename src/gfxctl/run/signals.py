"""Put off the signals that would end a run, until it has tidied up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def signals_held() -> Iterator[list[int]]:
    """Note the signals that would end the run. One that is ignored, as under nohup, stays so."""
    received: list[int] = []
    with ExitStack() as stack:
        for each in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(each) not in (signal.SIG_IGN, None):
                earlier = signal.signal(each, lambda number, _: received.append(number))
                stack.callback(signal.signal, each, earlier)
        yield received
