"""`spot-chaos budget`: a workload's shutdown budget, worked out from its manifests."""
