"""Work on a thread of its own. No Streamlit here: the thread outlives the script run that started it."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from swjm_core.errors import Cancelled, InputError
from swjm_core.monitor import Monitor


class Job:
    """Starts at once. When it ends, it has a `result`, an `error` in words for the user, or was `cancelled`."""

    def __init__(self, work: Callable[[Monitor], Any], on_done: Callable[[Any], None]) -> None:
        self.monitor = Monitor()
        self.on_done = on_done
        self.result: Any = None
        self.error: str | None = None
        self.cancelled = False
        self._thread = threading.Thread(target=self._run, args=(work,), name="swjm-job", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive() and not self.cancelled

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def cancel(self) -> None:
        self.cancelled, self.result = True, None
        self.monitor.cancel()

    def _run(self, work: Callable[[Monitor], Any]) -> None:
        try:
            result = work(self.monitor)
            self.monitor.check()
            self.result = result
        except Cancelled:
            self.cancelled = True
        except InputError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "This machine ran out of memory. Try fewer covariates or patients."
        except Exception as error:
            logging.getLogger(__name__).exception("A background job failed")
            self.error = f"The calculation failed unexpectedly ({type(error).__name__}). Your data are still loaded."
        finally:
            self.monitor.preview = None
