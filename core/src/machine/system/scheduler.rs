use crate::machine::process::Environment;

/// Each scheduler, by a variable that it gives to every job. The fixes' scripts list them too.
pub(crate) const SCHEDULERS: &[(&str, &str)] = &[
    ("SLURM_JOB_ID", "Slurm"),
    ("SLURM_JOBID", "Slurm"),
    ("PBS_JOBID", "PBS"),
    ("LSB_JOBID", "LSF"),
    ("SGE_TASK_ID", "Grid Engine"),
    ("_CONDOR_SLOT", "HTCondor"),
    ("FLUX_JOB_ID", "Flux"),
];

/// The scheduler whose job an environment belongs to.
pub(crate) fn of(environment: &Environment) -> Option<String> {
    let (_, name) = SCHEDULERS
        .iter()
        .find(|(variable, _)| environment.contains(variable))?;
    Some((*name).to_owned())
}
