# Seconds for two cross-validated Cox fits (readmission, then death) on a file in the swjm layout, folds by patient.
suppressMessages({ library(glmnet); library(survival) })
args <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(args[1])
x <- as.matrix(rows[, -(1:5)])
patient <- match(rows$id, unique(rows$id))
set.seed(1)
fold <- sample(rep_len(1:5, max(patient)))[patient]
both <- function() for (flag in list(rows$event, rows$status))
  cv.glmnet(x, Surv(rows$t.start, rows$t.stop, flag), family = "cox", foldid = fold, cox.ties = "breslow")
cat(min(replicate(as.integer(args[2]), system.time(suppressWarnings(both()))[["elapsed"]])))
