"""OpenMM: a box of 2,661 atoms of water with PME, checked against its Reference platform."""

from typing import Any

import numpy as np
import openmm as mm
from harness import Target, Work, expect, expect_close, repeated, workload
from openmm import app

PIP = ["numpy==2.4.6", "openmm==8.6.1"]
NATIVE = "OpenMM's CPU platform"

STEPS = 8  # for each repeat, as only some steps rebuild the neighbour list
CHECKED_STEPS = 2


def simulation(system: Any, platform: str, **properties: str) -> Any:
    integrator = mm.VerletIntegrator(0.002)
    return mm.Context(system, integrator, mm.Platform.getPlatformByName(platform), properties)


def advance(context: Any, steps: int) -> Any:
    """The positions in nm after so many steps."""
    context.getIntegrator().step(steps)
    return np.asarray(context.getState(getPositions=True).getPositions(asNumpy=True)._value)


def forces(context: Any) -> Any:
    return np.asarray(context.getState(getForces=True).getForces(asNumpy=True)._value)


@workload
def water_pme(target: Target) -> Work:
    field = app.ForceField("tip3p.xml")
    box = app.Modeller(app.Topology(), [])
    box.addSolvent(field, boxSize=mm.Vec3(3, 3, 3))
    system = field.createSystem(box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9)
    if target.native:
        context = simulation(system, "CPU")
    else:
        device = {"OpenCLPlatformIndex": "0", "DeviceIndex": "0"}
        context = simulation(system, "OpenCL", Precision="single", UseCpuPme="false", **device)
    context.setPositions(box.positions)
    context.setVelocitiesToTemperature(300, 1)

    def check() -> None:
        """Trajectories drift apart, so the reference starts from the state that was reached."""
        state = context.getState(getPositions=True, getVelocities=True)
        reference = simulation(system, "Reference")
        reference.setPositions(state.getPositions())
        reference.setVelocities(state.getVelocities())
        want = forces(reference)
        error = np.linalg.norm(forces(context) - want) / np.linalg.norm(want)
        expect(error < 2e-3, f"the forces are off by {error:.2g} of their size")
        expect_close(advance(context, CHECKED_STEPS), advance(reference, CHECKED_STEPS), 1e-4)

    return Work("steps/s", repeated(STEPS, lambda: advance(context, STEPS)), check)
