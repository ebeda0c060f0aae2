"""`/v1/{service}/batch`: files in, and for each item a JSON line or a table's row out, in order."""

from core.batch.answering import Answerer
from core.batch.form import BatchForm
from core.batch.items import Item, Items, Labeller, Labels
from core.batch.route import MAX_BATCHES_AT_ONCE, add_batch_route
from core.batch.upload import Upload

__all__ = [
    "MAX_BATCHES_AT_ONCE",
    "Answerer",
    "BatchForm",
    "Item",
    "Items",
    "Labeller",
    "Labels",
    "Upload",
    "add_batch_route",
]
