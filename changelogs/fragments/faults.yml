bugfixes:
  - opensm role - ports that failed verification are verified again after OpenSM has been restarted. The next run used to report no change.
  - opensm role - a run that ends before its write no longer loses the way back that an earlier interrupted run left.
  - opensm_sweep - a sweep that needs a second signal no longer waits until its timeout while a link flaps.
