(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var url_exports={};__export(url_exports,{URL:()=>URL,URLSearchParams:()=>URLSearchParams});module.exports=__toCommonJS(url_exports);var tail="[\\x80-\\xbf]";var threeByteStart=`(?:\\xe0[\\xa0-\\xbf]|[\\xe1-\\xec\\xee\\xef]${tail}|\\xed[\\x80-\\x9f])`;var fourByteStart=`(?:\\xf0[\\x90-\\xbf]|[\\x\
f1-\\xf3]${tail}|\\xf4[\\x80-\\x8f])`;var whole=`[\\xc2-\\xdf]${tail}|${threeByteStart}${tail}|${fourByteStart}${tail}{2}`;var unfinished=`${threeByteStart}|${fourByteStart}${tail}\
?`;var sequence=new RegExp(`(${whole})|${unfinished}|[\\x80-\\xff]`,"g");var unfinishedEnd=new RegExp(`(?:${unfinished}|[\\xc2-\\xf4])$`);function encodeUtf8(text2){return unescape(encodeURIComponent(text2.toWellFormed()))}function decodeStrictUtf8(binary){try{return decodeURIComponent(escape(binary))}catch(error){
if(error instanceof URIError)return void 0;throw error}}function decodeUtf8(binary){return decodeStrictUtf8(binary)??decodeURIComponent(escape(binary.replace(sequence,
(_,valid)=>valid??"\xEF\xBF\xBD")))}var link;var URLSearchParams=class{#pairs;#changed;static{link={watch:(params,changed)=>void(params.#changed=changed),reset:(params,search)=>void(params.#pairs=
parse(search))}}constructor(init){if(typeof init!=="object"||init===null)this.#pairs=parse(text(init??""));else this.#pairs=Array.from(Symbol.iterator in init?init:
Object.entries(init),pairOf)}get size(){return this.#pairs.length}append(name,value){if(arguments.length<2)throw new TypeError("append takes a name and a value");
this.#pairs.push([text(name),text(value)]);this.#changed?.()}delete(name,value){const matches=matcher(name,value);this.#pairs=this.#pairs.filter(pair=>!matches(
pair));this.#changed?.()}get(name){return this.#pairs.find(matcher(name))?.[1]??null}getAll(name){return this.#pairs.filter(matcher(name)).map(pair=>pair[1])}has(name,value){
return this.#pairs.some(matcher(name,value))}set(name,value){if(arguments.length<2)throw new TypeError("set takes a name and a value");const matches=matcher(name);
const first=this.#pairs.find(matches);if(!first)return this.append(name,value);first[1]=text(value);this.#pairs=this.#pairs.filter(pair=>pair===first||!matches(
pair));this.#changed?.()}sort(){this.#pairs.sort(([a],[b])=>a<b?-1:Number(a>b));this.#changed?.()}forEach(visit,receiver){for(const[name,value]of this)visit.call(
receiver,value,name,this)}*entries(){for(let i=0;i<this.#pairs.length;i++)yield[...this.#pairs[i]]}*keys(){for(const[name]of this)yield name}*values(){for(const[
,value]of this)yield value}[Symbol.iterator](){return this.entries()}toString(){return this.#pairs.map(([name,value])=>`${encode(name)}=${encode(value)}`).join(
"&")}toJSON(){return this.toString()}get[Symbol.toStringTag](){return"URLSearchParams"}[Symbol.for("nodejs.util.inspect.custom")](_depth,_options,inspect){const items=this.#pairs.
map(([name,value])=>`${inspect(name)} => ${inspect(value)}`).join(", ");return`URLSearchParams {${items&&` ${items} `}}`}};function text(value){return`${value}`.
toWellFormed()}function pairOf(entry){const parts=typeof entry==="object"?[...entry]:[];if(parts.length!==2)throw new TypeError("Each query pair must be an iter\
able [name, value] tuple");return[text(parts[0]),text(parts[1])]}function matcher(name,value){const wantedName=text(name);const wantedValue=value===void 0?void 0:
text(value);return pair=>pair[0]===wantedName&&(wantedValue===void 0||pair[1]===wantedValue)}function parse(search){const fields=search.replace(/^\?/,"").split(
"&");return fields.filter(Boolean).map(field=>{const equals=field.search(/=|$/);return[decode(field.slice(0,equals)),decode(field.slice(equals+1))]})}function decode(field){
const spaced=field.replaceAll("+"," ");if(!spaced.includes("%"))return spaced;return decodeUtf8(encodeUtf8(spaced).replace(/%[0-9a-fA-F]{2}/g,unescape))}function encode(field){
return encodeURIComponent(field).replace(/[!'()~]/g,escape).replaceAll("%20","+")}var settable=["protocol","username","password","host","hostname","port","pathname","search","hash"];function parse2(input,base){return JSON.parse(host("url",JSON.
stringify({input:text(input),base:base===void 0?void 0:text(base)})))}function mustParse(input,base){const parts=parse2(input,base);if(parts)return parts;throw Object.
assign(new TypeError("Invalid URL"),{code:"ERR_INVALID_URL",input:text(input)},base===void 0?{}:{base:text(base)})}var URL=class _URL{#parts;#params;#stale=false;static{
for(const part of settable){Object.defineProperty(this.prototype,part,{configurable:true,get(){return this.#current()[part]},set(value){this.#current();this.#set(
part,text(value));if(part==="search")this.#resetParams()}})}}constructor(input,base){this.#parts=mustParse(input,base)}static canParse(input,base){return parse2(
input,base)!==null}static parse(input,base){return _URL.canParse(input,base)?new _URL(input,base):null}get href(){return this.#current().href}set href(value){this.#parts=
mustParse(value);this.#stale=false;this.#resetParams()}get origin(){return this.#parts.origin}get searchParams(){if(!this.#params){this.#params=new URLSearchParams(
this.#parts.search);link.watch(this.#params,()=>this.#stale=true)}return this.#params}toString(){return this.href}toJSON(){return this.href}get[Symbol.toStringTag](){
return"URL"}[Symbol.for("nodejs.util.inspect.custom")](_depth,_options,inspect){return`URL { href: ${inspect(this.href)} }`}#current(){if(this.#stale)this.#set(
"search",`${this.#params}`);this.#stale=false;return this.#parts}#set(part,value){this.#parts=JSON.parse(host("url",JSON.stringify({input:this.#parts.href,part,
value})))??this.#parts}#resetParams(){if(this.#params)link.reset(this.#params,this.#parts.search)}};
return { ...module.exports };
})
