"""Putting a built dataset, and the metric's Space, on the Hub."""

from dataclasses import asdict
from dataclasses import replace as with_fields

from tp500_metric.errors import InputError, counted, log, some

from .cards import METRIC, dataset_card, metric_files
from .output import Content, to_json
from .repo import CARD, MANIFEST, Repo, leftovers, removal, system_files
from .stores import DEFAULT_DATASET, Changes, Source, Store, open_store
from .systems import System, check_name

_IN_A_NEW_REPO = {".gitattributes", CARD}


def publish(
    owner: str,
    dataset: Source = DEFAULT_DATASET,
    *,
    name: str | None = None,
    private: bool = False,
    replace: bool = False,
) -> tuple[str, str]:
    """Create or update the dataset repo and the metric Space, and return their ids.

    The sample goes up as `tp500-sample` unless `name` says otherwise. A system that was pushed to the Hub
    is never removed, and is overwritten, like a different gold, only with `replace`.
    """
    from .hub import HubRepo

    local = Repo(open_store(dataset))
    name = name or (f"{DEFAULT_DATASET}-sample" if local.kind == "sample" else DEFAULT_DATASET)
    data_repo = HubRepo.create(f"{owner}/{name}", "dataset", private=private)
    space = HubRepo.create(f"{owner}/{METRIC}", "space", private=private)
    for repo, marker in ((data_repo, MANIFEST), (space, f"{METRIC}.py")):
        if marker not in repo.files and not _IN_A_NEW_REPO.issuperset(repo.files):
            raise InputError(f"{repo} exists on the Hub and was not made by `tp500 publish`")

    def plan(remote: Store) -> Changes:
        before = Repo(remote) if MANIFEST in remote.files else None
        theirs = _systems_to_keep(local, before, replace) if before else {}
        ours = {name: system for name, system in local.systems.items() if name not in theirs}
        manifest = with_fields(local.manifest, systems={name: one.fingerprint for name, one in ours.items()})
        new_data = [file for file in manifest.data_files if file not in remote.files]
        changes: dict[str, Content] = {file: local.store.fetch(file) for file in new_data}
        for system in ours.values():
            changes |= system_files(system, local.schema)
        systems = ours | theirs
        changes[MANIFEST] = to_json(asdict(manifest))
        changes[CARD] = dataset_card(remote.name, manifest, local.gold, systems)
        outlived = [name for name in before.systems if name not in systems] if before else []
        return changes | leftovers(remote, manifest, systems) | removal(remote, outlived)

    if private:
        data_repo.make_private()
        space.make_private()
    data_repo.update(plan, "Publish the dataset")
    space.update(lambda _: metric_files(data_repo.name), "Publish the metric")
    return data_repo.name, space.name


def _systems_to_keep(local: Repo, remote: Repo, replace: bool) -> dict[str, System]:
    for name in local.systems:
        check_name(name, remote.system_names)
    only_there = [name for name in remote.system_names if name not in local.systems]
    if remote.gold != local.gold:
        if lost := [
            name for name in remote.system_names if name in remote.added_since or name not in remote.systems
        ]:
            raise InputError(
                f"{remote.store} has another gold, with pushed systems that would be lost: {some(lost)}; "
                "publish under another --name"
            )
        if not replace:
            raise InputError(f"{remote.store} has another gold: choose another --name, or add --replace")
        return {}
    pushed = {} if replace else remote.added_since
    clashing = [name for name, system in pushed.items() if local.systems.get(name, system) != system]
    if clashing:
        log.warning(
            "kept the Hub's version of %s (--replace overwrites): %s",
            counted(len(clashing), "system"),
            some(clashing),
        )
    return {name: system for name, system in remote.systems.items() if name in only_there + clashing}
