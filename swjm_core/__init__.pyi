from .data.cohort import Cohort as Cohort
from .data.layouts import Intervals as Intervals
from .data.load import load_cohort as load_cohort
from .data.samples import load_sample as load_sample
from .errors import Cancelled as Cancelled
from .errors import InputError as InputError
from .models.simulate import generate_data as generate_data
from .monitor import Monitor as Monitor
