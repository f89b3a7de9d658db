from graphlib import TopologicalSorter

import grimp

PACKAGES = ["datajoust", "datajoust_challenges", "datajoust_worker", "datajoust_platform"]


def test_no_modules_import_each_other_even_inside_functions():
    """The layers of `make lint` hold only between packages."""
    graph = grimp.build_graph(*PACKAGES, exclude_type_checking_imports=True, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) - {name} for name in graph.modules}
    assert "datajoust.scoring.fitted" in imports["datajoust.scoring.task"]  # which is in a function
    TopologicalSorter(imports).prepare()  # or it raises, and names the cycle
