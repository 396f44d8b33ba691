# Rscript real_cohorts.R FOLDER: writes four cohorts of the survival package, a row per patient, with five folds.
# For each peer and fold it also writes every patient's linear predictors from Cox models fitted to the other folds.
suppressMessages({library(survival); library(glmnet); library(mgcv)})
folder <- commandArgs(TRUE)[1]

cohort <- function(first, had_first, last, died, covariates) {
  first <- ifelse(had_first == 1, pmax(first, 0.5), last)
  table <- data.frame(first, had_first, last, died, covariates)
  table[last > 0 & first <= last, ]
}

liver <- function() {
  people <- nafld1
  tests <- nafld2[nafld2$days <= 0 & nafld2$days > -5 * 365, ]
  tests <- tests[order(-tests$days), ]
  for (test in c("chol", "hdl", "sbp", "dbp")) {
    own <- tests[tests$test == test, ]
    people[[test]] <- own$value[match(people$id, own$id)]
  }
  conditions <- make.names(levels(nafld3$event))
  for (k in seq_along(conditions)) {
    people[[conditions[k]]] <- as.integer(people$id %in% nafld3$id[nafld3$days <= 0 & as.integer(nafld3$event) == k])
  }
  heart <- nafld3[nafld3$days > 0 & nafld3$event %in% c("MI", "stroke", "heart failure", "afib", "ang/isc"), ]
  heart <- heart[order(heart$days), ]
  first <- heart$days[match(people$id, heart$id)]
  columns <- c("age", "male", "bmi", "chol", "hdl", "sbp", "dbp", conditions)
  cohort(first, as.integer(!is.na(first) & first <= people$futime), people$futime, people$status, people[columns])
}

relapse <- colon[colon$etype == 1, ]
death <- colon[colon$etype == 2, ]
cohorts <- list(
  colon = cohort(relapse$time, relapse$status, death$time, death$status, relapse[c(
    "rx", "sex", "age", "obstruct", "perfor", "adhere", "nodes", "differ", "extent", "surg")]),
  mgus2 = with(mgus2, cohort(ptime, pstat, futime, death, data.frame(age, sex, hgb, creat, mspike))),
  rotterdam = with(rotterdam, cohort(rtime, recur, dtime, death,
    data.frame(year, age, meno, size, grade, nodes, pgr, er, hormon, chemo))),
  nafld = liver()
)

# The peers take no missing values, so they get the training patients' median.
filled <- function(covariates, training) {
  data.frame(lapply(covariates, function(x) if (is.numeric(x)) replace(x, is.na(x), median(x[training], TRUE)) else x))
}

peers <- list(
  glmnet = function(x, time, event, training) {
    x <- model.matrix(~., x)[, -1]
    fit <- cv.glmnet(x[training, ], Surv(time, event)[training], family = "cox", nfolds = 5)
    drop(predict(fit, x, s = "lambda.min"))
  },
  mgcv = function(x, time, event, training) {
    smooth <- sapply(x, function(values) is.numeric(values) && length(unique(values)) > 10)
    formula <- reformulate(ifelse(smooth, sprintf("s(%s, k = 8)", names(x)), names(x)), "time")
    data <- data.frame(x, time, event)
    fit <- gam(formula, cox.ph(), data[training, ], weights = event)
    as.vector(predict(fit, data))
  }
)

set.seed(1)
for (name in names(cohorts)) {
  table <- cohorts[[name]]
  fold <- sample(rep_len(0:4, nrow(table)))
  write.csv(data.frame(fold, table), file.path(folder, paste0(name, ".csv")), row.names = FALSE, na = "")
  for (peer in if (nrow(table) > 10000) "glmnet" else names(peers)) {  # mgcv is too slow for the largest
    for (k in 0:4) {
      x <- filled(table[-(1:4)], fold != k)
      scores <- with(table, cbind(
        first = peers[[peer]](x, first, had_first, fold != k), death = peers[[peer]](x, last, died, fold != k)))
      write.csv(scores, file.path(folder, sprintf("%s_%s_%d.csv", name, peer, k)), row.names = FALSE)
    }
  }
}
