from .maps import SOM as SOM
from .storage import load as load
