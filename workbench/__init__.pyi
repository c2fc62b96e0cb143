from .derive.errors import EllipsymError as EllipsymError
from .derive.errors import InputError as InputError
from .derive.errors import NoAnswerError as NoAnswerError
