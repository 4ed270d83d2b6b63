"""Tune one method on one stream, once for each labelling. The trials are stored runs like any other."""

from driftstudy.base.array_files import save_facts
from driftstudy.evaluation.tuning import best_trial, draw_setting, judged_rows
from driftstudy.streams.storage import load_replicate
from driftstudy.study.execution import prepare
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import TuneJob
from driftstudy.study.workflow.stored_runs import stored_runs


def main(job: TuneJob, context: Context) -> None:
    search, stream = job.search, load_replicate(context.path(job.stream), 0)
    tasks = {labels: prepare(search.spec(labels, {}), stream) for labels in search.labels}
    settings = {
        labels: [draw_setting(search.space, task.seed, trial) for trial in range(search.trials)]
        for labels, task in tasks.items()
    }
    with stored_runs(job, context) as stored:
        entries = {
            labels: [stored.entry(search.spec(labels, setting), task) for setting in settings[labels]]
            for labels, task in tasks.items()
        }
        # Only now, so that no trial rests on the metrics' code.
        from driftstudy.evaluation.scoring import score_rows
        from driftstudy.study.specs import load_metric

        metric, rows = load_metric(search.objective), []
        for labels, task in tasks.items():
            judged, runs = judged_rows(task, search.oracle), map(stored.shelf.load, entries[labels])
            trials = [
                (setting, score_rows(run, task.stream, judged, metric, search.fading, search.method.decide))
                for setting, run in zip(settings[labels], runs, strict=True)
                if not run.declined
            ]
            where = f"{search.method.name} on {stream.name!r} under {labels} by {metric.name}"
            chosen, score = best_trial(trials, metric.higher_is_better, where)
            identity = {"method": search.method.name, "tuned_on": stream.name, "labels": labels}
            rows.append(identity | {"score": score, "chosen": chosen})
    save_facts(context.output, {"entries": [entry for names in entries.values() for entry in names], "tuning": rows})
