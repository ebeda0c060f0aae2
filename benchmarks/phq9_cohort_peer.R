# The main part of Quartet's cohort analysis with the survey package, on resampled NHANES rows.
# It leaves out the items' crosstabs and marginal means and the MANOVA, which Quartet also gives.
suppressMessages(library(survey))
paths <- commandArgs(TRUE)
all <- read.csv(paths[1])
items <- paste0("DPQ0", 1:9, "0")
all[items] <- lapply(all[items], function(x) ifelse(x > 3, NA, x))
coded <- function(x, levels) factor(x, levels)
all <- transform(all,
  total = rowSums(all[items]),
  age = droplevels(cut(RIDAGEYR, c(0, 18, 25, 35, 45, 55, 65, Inf), right = FALSE)),
  sex = coded(RIAGENDR, 2:1),
  education = coded(pmax(DMDEDUC2, 2), 2:5),
  income = cut(INDFMPIR, c(0, 1.3, 3.5, Inf), right = FALSE),
  marital = coded(DMDMARTL, c(1, 6, 5, 3, 4, 2))
)
all$positive <- as.numeric(all$total >= 10)
factors <- c("age", "sex", "education", "income", "marital")
all <- all[c(factors, "total", "positive", "SDMVPSU", "SDMVSTRA", "WTMEC2YR")]
design <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE, data = all)
design <- subset(design, !is.na(total))

prevalence <- svyciprop(~positive, design, method = "beta")
for (name in factors) {
  svyby(~ positive + total, reformulate(name), design, svymean)
  svychisq(reformulate(c(name, "positive")), design)
  svyglm(reformulate(name, "positive"), design, family = quasibinomial())
}
linear <- svyglm(reformulate(factors, "total"), design)
adjusted <- svyglm(reformulate(factors, "positive"), design, family = quasibinomial())
writeLines(format(c(prevalence, exp(coef(adjusted))[-1]), digits = 12), paths[2])
