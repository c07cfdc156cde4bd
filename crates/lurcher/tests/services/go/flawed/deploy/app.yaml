apiVersion: v1
kind: Pod
metadata:
  name: allotments
spec:
  containers:
    - name: api
      image: allotments:1.4
      env:
        - name: COUNCIL_API_KEY
          value: p6Wd3Zk8Qy1Nf7Hs4Jc9 # finding: hardcoded-secret
