<?php
system("wc -l " . $_GET["report"]);
