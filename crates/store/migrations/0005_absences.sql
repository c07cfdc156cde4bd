-- Why scans no longer report a finding; null while they do. It is in `tracked_json` too, which lists do not read.
ALTER TABLE finding_branches ADD COLUMN absence_json TEXT;
