"""The toy form's SQL. Its text and its report need no code."""

from occamfit.export.forms import FormExport


class FlagExport(FormExport):
    form = "flag"

    def sql(self, sql):
        no, yes = self.model.labels
        return sql.first_of(
            [(sql.when(self.model.condition, True), [sql.label(yes)])], sql.label(no)
        )
