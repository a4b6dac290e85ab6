---
floating_ips_wait: 0
floating_ips_allow_move: false
