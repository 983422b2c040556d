apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  password: {{ .Values.database.password | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: database-schema
data:
  schema.sql: |
    CREATE TABLE orders (id bigserial PRIMARY KEY, item text NOT NULL, quantity integer NOT NULL);
    INSERT INTO orders (item, quantity) VALUES ('kettle', 1), ('teacup', 6), ('tray', 2);
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  serviceName: database
  selector:
    matchLabels:
      app.kubernetes.io/name: database
  template:
    metadata:
      labels:
        app.kubernetes.io/name: database
    spec:
      containers:
        - name: postgres
          image: {{ .Values.database.image | quote }}
          env:
            - name: POSTGRES_USER
              value: orders
            - name: POSTGRES_DB
              value: orders
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: database
                  key: password
          ports:
            - name: postgres
              containerPort: 5432
          readinessProbe:
            # Over TCP: while the schema loads, the server answers only on its socket.
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=orders]
            periodSeconds: 2
            timeoutSeconds: 5
          volumeMounts:
            - name: data
              mountPath: /var/lib/postgresql/data
            - name: schema
              mountPath: /docker-entrypoint-initdb.d
      volumes:
        - name: data
          emptyDir: {}
        - name: schema
          configMap:
            name: database-schema
---
apiVersion: v1
kind: Service
metadata:
  name: database
spec:
  selector:
    app.kubernetes.io/name: database
  ports:
    - name: postgres
      port: 5432
