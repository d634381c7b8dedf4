"""Model files and safe writing."""

from somscape.storage.atomic import replacing
from somscape.storage.model_file import FORMAT_VERSION, is_model_file, load
from somscape.storage.stored import Stored, check_array, check_indices

__all__ = ["FORMAT_VERSION", "Stored", "check_array", "check_indices", "is_model_file", "load", "replacing"]
