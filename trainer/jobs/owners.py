"""Release 0.1 kept a version's owner only in its job, which can be deleted."""

from core.store import ModelStore
from trainer.jobs.ledger import Ledger
from trainer.jobs.records import Job


def record_owners(ledger: Ledger, store: ModelStore) -> None:
    """Copy to the store each owner that it lacks."""
    jobs = ledger.find(Job.owner.is_not(None), Job.model_version.is_not(None))
    owners = {(job.release["model"], job.model_version): job.owner for job in jobs if job.release}
    for name in {name for name, _ in owners}:
        for manifest in store.versions(name):
            owner = owners.get((name, manifest.version))
            if owner and store.owner(name, manifest.version) is None:
                store.set_owner(name, manifest.version, owner)
