# Make `count` the default of bam's nthreads, by masking bam with a copy. A count of 1 removes the mask.
set_bam_threads <- function(count) {
  rm(list = intersect("bam", ls(globalenv())), envir = globalenv())
  if (count > 1) {
    threaded <- mgcv::bam
    formals(threaded)$nthreads <- count
    assign("bam", threaded, envir = globalenv())
  }
  list(count = as.numeric(formals(bam)$nthreads))
}
