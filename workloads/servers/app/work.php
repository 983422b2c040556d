<?php
// Slow enough to outlast preStop. A signal cuts a sleep short, which real work would not do.
$end = microtime(true) + random_int(3000, 4000) / 1000;
while (($left = $end - microtime(true)) > 0) {
    usleep((int) ($left * 1e6));
}
echo "ok";
