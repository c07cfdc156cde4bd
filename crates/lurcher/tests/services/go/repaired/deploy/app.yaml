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
          valueFrom:
            secretKeyRef: { name: allotments, key: council }
