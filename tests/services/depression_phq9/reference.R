# The same analysis by R and its survey package. Prints a name and its figures on each line.
suppressMessages(library(survey))
options(survey.lonely.psu = "adjust")
show <- function(name, ...) cat(name, format(c(...), digits = 15), "\n")

all <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
items <- paste0("phq9_", 1:9)
all$total <- rowSums(all[items])
all$positive <- all$total >= 10
all$band <- pmin(all$total %/% 5, 4)
all$from_b <- relevel(all$site, "b")
kept <- with(all, !is.na(total) & age >= 25)
d <- all[kept, ]

# The marginal mean of the second site, with the sexes weighted equally.
marginal <- function(fit, df) {
  at <- c(1, 0.5, 1, 0)
  sum(at * coef(fit)) + c(0, -1, 1) * qt(0.975, df) * sqrt(c(at %*% vcov(fit) %*% at))
}

show("simple.prevalence", mean(d$positive), prop.test(sum(d$positive), nrow(d), correct = FALSE)$conf.int)
show("simple.mean", mean(d$total), t.test(d$total)$conf.int, sd(d$total))
show("simple.alpha", 9 / 8 * (1 - sum(sapply(d[items], var)) / var(d$total)))

show("simple.chi_square", with(chisq.test(d$site, d$phq9_3), c(statistic, parameter, p.value)))
fit <- lm(total ~ sex + site, d)
show("simple.coefficients", coef(summary(fit))[, c(1, 2, 4)])
terms <- drop1(fit, test = "F")[-1, ]
show("simple.terms", terms[["F value"]], p.adjust(terms[["Pr(>F)"]], "holm"))
tests <- expand.grid(factor = c("sex", "site"), outcome = c("positive", "band", items), stringsAsFactors = FALSE)
p <- mapply(function(a, b) chisq.test(d[[a]], d[[b]], correct = FALSE)$p.value, tests$factor, tests$outcome)
for (method in c("holm", "BH", "bonferroni")) show(method, p.adjust(p, method))
show("simple.sizes", summary(fit)$r.squared, terms[["Sum of Sq"]] / terms$RSS)
show("simple.marginal", marginal(fit, fit$df.residual), marginal(update(fit, phq9_3 ~ .), fit$df.residual))
together <- manova(as.matrix(d[items]) ~ sex + site, d)
for (test in c("Pillai", "Wilks", "Roy")) {
  show(paste0("manova.", tolower(test)), summary(together, test = test)$stats["site", -1])
}
show("manova.hotelling", summary(together, test = "Hotelling-Lawley")$stats["site", 2])

# Age stays continuous, and site b is the reference. The crude ratios come first.
ratios <- function(fit, df) {
  if (is.null(df)) df <- degf(fit$survey.design)
  b <- coef(fit)[-1]
  error <- sqrt(diag(vcov(fit)))[-1]
  rbind(exp(b), exp(b - qt(0.975, df) * error), exp(b + qt(0.975, df) * error), 2 * pt(-abs(b / error), df))
}
exact <- glm.control(epsilon = 1e-14, maxit = 50)
odds <- function(kind, regress, df) {
  fits <- lapply(list(~age, ~sex, ~from_b, ~ age + sex + from_b), function(terms) regress(update(terms, positive ~ .)))
  show(paste0(kind, ".odds"), unlist(lapply(fits, ratios, df)))
  show(paste0(kind, ".odds_terms"), sapply(c(~age, ~sex, ~from_b), function(term) regTermTest(fits[[4]], term, df = if (is.null(df)) degf(fits[[4]]$survey.design) else df)$p))
}
odds("simple", function(formula) glm(formula, binomial, d, control = exact), Inf)
show("simple.continuous", coef(summary(lm(total ~ age + sex + from_b, d)))[, 1:2])
ill <- d[d$positive, ]
show("simple.table_1", mean(ill$age), sd(ill$age), t.test(age ~ positive, d)$p.value, prop.table(table(ill$sex)), chisq.test(d$sex, d$positive, correct = FALSE)$p.value)

design <- svydesign(~psu, strata = ~stratum, weights = ~w, nest = TRUE, data = all)[kept, ]
df <- degf(design)
korn_graubard <- function(part) {
  share <- svyciprop(~positive, part, method = "beta")
  c(share, confint(share))
}
show("survey.prevalence", korn_graubard(design))
show("survey.group", korn_graubard(subset(design, site == "c")))
average <- svymean(~total, design)
show("survey.mean", average, confint(average, df = df), sqrt(svyvar(~total, design)))
show("survey.alpha", svycralpha(reformulate(items), design))
show("survey.chi_square", with(svychisq(~site + phq9_3, design), c(statistic, parameter, p.value)))
fit <- svyglm(total ~ sex + site, design)
show("survey.coefficients", coef(summary(fit, df.resid = df))[, c(1, 2, 4)])
terms <- lapply(c(~sex, ~site), function(term) regTermTest(fit, term, df = df))
show("survey.terms", sapply(terms, `[[`, "Ftest"), p.adjust(sapply(terms, `[[`, "p"), "holm"))
show("survey.marginal", marginal(fit, df), marginal(svyglm(phq9_3 ~ sex + site, design), df))
odds("survey", function(formula) svyglm(formula, design, family = quasibinomial(), control = exact), df)
show("survey.continuous", coef(summary(svyglm(total ~ age + sex + from_b, design)))[, 1:2])
ill <- subset(design, positive)
show("survey.table_1", svymean(~age, ill), sqrt(svyvar(~age, ill)), svyttest(age ~ positive, design)$p.value, svymean(~sex, ill, na.rm = TRUE), svychisq(~ sex + positive, design)$p.value)

alone <- svydesign(~1, weights = ~w, data = all)[kept, ]
show("weights_only.error", SE(svymean(~total, alone)))
layered <- svydesign(~1, strata = ~stratum, weights = ~w, data = all)[kept, ]
show("strata_only.chi_square", with(svychisq(~site + phq9_3, layered), c(statistic, parameter, p.value)))
odds("weights_only", function(formula) svyglm(formula, alone, family = quasibinomial(), control = exact), NULL)
all$stratum[all$stratum == 0 & all$psu == 0] <- 99
lonely <- svydesign(~psu, strata = ~stratum, weights = ~w, nest = TRUE, data = all)[kept, ]
show("lonely.error", SE(svymean(~total, lonely)))
