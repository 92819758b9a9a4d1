"""A box of water with Ewald summation, on the OpenCL and Reference platforms."""

import numpy as np
import openmm
from openmm import app, unit

field = app.ForceField("tip3p.xml")
box = app.Modeller(app.Topology(), [])
box.addSolvent(field, boxSize=openmm.Vec3(2, 2, 2))
system = field.createSystem(box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9)


def simulate(platform, **properties):
    """The first energy and forces, and the positions a few steps later."""
    integrator = openmm.VerletIntegrator(0.001)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform(platform), properties)
    context.setPositions(box.positions)
    state = context.getState(energy=True, forces=True)
    integrator.step(5)
    positions = context.getState(positions=True).getPositions(asNumpy=True)
    results = state.getPotentialEnergy(), state.getForces(asNumpy=True), positions
    return [result.value_in_unit_system(unit.md_unit_system) for result in results]


wanted = simulate("Reference")
wrong = {}
for precision in ("single", "double"):
    results = simulate("OpenCL", Precision=precision, OpenCLPlatformIndex="0", DeviceIndex="0")
    for name, got, want in zip(("energy", "forces", "positions"), results, wanted, strict=True):
        error = np.linalg.norm(got - want) / np.linalg.norm(want)
        if not error < 1e-4:
            wrong[precision, name] = error
assert not wrong, wrong
