import grimp


def test_no_modules_import_each_other_even_for_types():
    graph = grimp.build_graph("lanecl", cache_dir=None)
    assert not [
        (module, imported)
        for module in graph.find_descendants("lanecl")
        for imported in graph.find_modules_directly_imported_by(module)
        if graph.chain_exists(imported, module)
    ]
