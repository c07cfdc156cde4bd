FROM node:22-slim
WORKDIR /srv
COPY . .
RUN npm install --omit=dev
ENV KITCHEN_API_KEY=h4Tz9qLw2Xv7Bn5Kd8Rm # finding: hardcoded-secret
CMD ["node", "src/app.js"]
