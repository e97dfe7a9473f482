# What R's stats::kmeans needs to be audited: Rscript glue.R. It needs the package jsonlite.
answer <- function(request) {
  if (!is.null(request$weights)) return(list(unsupported = "weights"))
  set.seed(request$seed)
  start <- if (is.null(request$init)) request$k else request$init
  # R documents that it takes a lone number for k, and that a start must give each centre a point of its own.
  if (length(request$init) == 1) return(list(unsupported = "a start of one number"))
  restarts <- if (is.null(request$restarts)) 1 else request$restarts
  fit <- kmeans(request$X, start, iter.max = if (is.null(request$max_iter)) 100 else request$max_iter, nstart = restarts)
  list(centers = unname(fit$centers), labels = I(unname(fit$cluster) - 1), cost = fit$tot.withinss)
}

refusal <- function(error) {
  text <- conditionMessage(error)
  is_documented <- grepl("empty cluster|not distinct|more cluster centers|must lie between", text)
  if (is_documented) list(unsupported = text) else list(error = text)
}

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1))) {
  reply <- tryCatch(suppressWarnings(answer(jsonlite::fromJSON(line))), error = refusal)
  cat(jsonlite::toJSON(reply, auto_unbox = TRUE, digits = I(17)), "\n", sep = "")
  flush(stdout())
}
